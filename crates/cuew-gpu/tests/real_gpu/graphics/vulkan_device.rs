//! As much of Vulkan as it takes to export a buffer and semaphores, and to fill and read that buffer.

use std::os::fd::{FromRawFd, OwnedFd};

use ash::{khr, vk};

pub const BYTES: usize = 1 << 20;

/// Nothing in it is ever destroyed.
pub struct Vulkan {
    instance: ash::Instance,
    gpu: vk::PhysicalDevice,
    device: ash::Device,
    pool: vk::CommandPool,
    pub uuid: [u8; 16],
}

#[derive(Clone, Copy)]
pub struct Buffer {
    raw: vk::Buffer,
    memory: vk::DeviceMemory,
}

pub enum Command {
    Fill(Buffer, u32),
    Copy(Buffer, Buffer),
}

// Each `unsafe` block here passes Vulkan its own handles, and structs that outlive the call.
#[expect(clippy::undocumented_unsafe_blocks, reason = "one reason serves them all")]
impl Vulkan {
    pub fn new() -> Self {
        unsafe {
            let library = Box::leak(Box::new(libloading::Library::new("libvulkan.so.1").unwrap()));
            let get_instance_proc_addr = *library.get("vkGetInstanceProcAddr").unwrap();
            let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None).unwrap();
            let mut gpus = instance.enumerate_physical_devices().unwrap().into_iter();
            let gpu = gpus
                .find(|it| instance.get_physical_device_properties(*it).vendor_id == 0x10de)
                .unwrap();
            let mut id = vk::PhysicalDeviceIDProperties::default();
            instance.get_physical_device_properties2(
                gpu,
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut id),
            );

            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions =
                [khr::external_memory_fd::NAME.as_ptr(), khr::external_semaphore_fd::NAME.as_ptr()];
            let mut features =
                vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions);
            let device = instance.create_device(gpu, &info.push_next(&mut features), None).unwrap();
            let pool = device.create_command_pool(&Default::default(), None).unwrap();
            Self { instance, gpu, device, pool, uuid: id.device_uuid }
        }
    }

    /// One that can be exported, or else one that the host can read.
    fn buffer(&self, is_exported: bool, is_dedicated: bool) -> Buffer {
        let (handle, device) = (vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD, &self.device);
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle);
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle);
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let mut of_buffer = vk::BufferCreateInfo::default().size(BYTES as u64).usage(usage);
        let mut of_memory = vk::MemoryAllocateInfo::default().allocation_size(BYTES as u64);
        let mut wanted = vk::MemoryPropertyFlags::HOST_COHERENT;
        if is_exported {
            (of_buffer, of_memory) =
                (of_buffer.push_next(&mut external), of_memory.push_next(&mut export));
            wanted = vk::MemoryPropertyFlags::DEVICE_LOCAL;
        }
        unsafe {
            let raw = device.create_buffer(&of_buffer, None).unwrap();
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(raw);
            if is_dedicated {
                of_memory = of_memory.push_next(&mut dedicated);
            }
            let allowed = device.get_buffer_memory_requirements(raw).memory_type_bits;
            let types = self.instance.get_physical_device_memory_properties(self.gpu).memory_types;
            let fits = |it: &u32| {
                allowed >> it & 1 == 1 && types[*it as usize].property_flags.contains(wanted)
            };
            let memory = device
                .allocate_memory(&of_memory.memory_type_index((0..32).find(fits).unwrap()), None)
                .unwrap();
            device.bind_buffer_memory(raw, memory, 0).unwrap();
            Buffer { raw, memory }
        }
    }

    pub fn exported_buffer(&self, is_dedicated: bool) -> (Buffer, OwnedFd) {
        let buffer = self.buffer(true, is_dedicated);
        let info = vk::MemoryGetFdInfoKHR::default()
            .handle_type(vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD);
        let functions = khr::external_memory_fd::Device::new(&self.instance, &self.device);
        (buffer, unsafe {
            OwnedFd::from_raw_fd(functions.get_memory_fd(&info.memory(buffer.memory)).unwrap())
        })
    }

    pub fn free(&self, buffer: Buffer) {
        unsafe {
            self.device.destroy_buffer(buffer.raw, None);
            self.device.free_memory(buffer.memory, None);
        }
    }

    pub fn exported_semaphore(&self, kind: vk::SemaphoreType) -> (vk::Semaphore, OwnedFd) {
        let handle = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(handle);
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut export).push_next(&mut kind);
        let functions = khr::external_semaphore_fd::Device::new(&self.instance, &self.device);
        unsafe {
            let raw = self.device.create_semaphore(&info, None).unwrap();
            let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(raw).handle_type(handle);
            (raw, OwnedFd::from_raw_fd(functions.get_semaphore_fd(&info).unwrap()))
        }
    }

    /// Queues a command between a wait and a signal, each with a value.
    pub fn submit(
        &self,
        wait: Option<(vk::Semaphore, u64)>,
        command: Command,
        signal: Option<(vk::Semaphore, u64)>,
    ) {
        let [(waits, wait_values), (signals, signal_values)]: [(Vec<_>, Vec<_>); 2] =
            [wait, signal].map(|it| it.into_iter().unzip());
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&wait_values)
            .signal_semaphore_values(&signal_values);
        let (stages, device) =
            (vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()], &self.device);
        unsafe {
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).unwrap();
            device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            let whole = [vk::BufferCopy::default().size(BYTES as u64)];
            match command {
                Command::Fill(to, value) => {
                    device.cmd_fill_buffer(commands[0], to.raw, 0, vk::WHOLE_SIZE, value)
                }
                Command::Copy(from, to) => {
                    device.cmd_copy_buffer(commands[0], from.raw, to.raw, &whole)
                }
            }
            device.end_command_buffer(commands[0]).unwrap();
            let info =
                vk::SubmitInfo::default().wait_dst_stage_mask(&stages).wait_semaphores(&waits);
            let info =
                info.command_buffers(&commands).signal_semaphores(&signals).push_next(&mut values);
            device.queue_submit(device.get_device_queue(0, 0), &[info], vk::Fence::null()).unwrap();
        }
    }

    /// The first two words of a buffer, once a semaphore has this value.
    pub fn read(&self, buffer: Buffer, after: (vk::Semaphore, u64)) -> [u32; 2] {
        let copy = self.buffer(false, false);
        self.submit(Some(after), Command::Copy(buffer, copy), None);
        unsafe {
            self.device.device_wait_idle().unwrap();
            self.device
                .map_memory(copy.memory, 0, vk::WHOLE_SIZE, Default::default())
                .unwrap()
                .cast::<[u32; 2]>()
                .read()
        }
    }
}
